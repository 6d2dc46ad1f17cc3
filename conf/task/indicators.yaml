name: indicators
