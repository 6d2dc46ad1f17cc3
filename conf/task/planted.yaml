name: planted
