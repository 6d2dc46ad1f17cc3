name: gold
