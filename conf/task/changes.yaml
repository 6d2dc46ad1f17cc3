name: changes
