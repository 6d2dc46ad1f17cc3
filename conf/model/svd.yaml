name: svd
