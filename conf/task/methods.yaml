name: methods
