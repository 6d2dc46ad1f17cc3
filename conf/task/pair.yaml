name: pair
