name: features
