name: antonymy
