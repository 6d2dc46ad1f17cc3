name: together
