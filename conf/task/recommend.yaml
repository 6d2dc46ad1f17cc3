name: recommend
