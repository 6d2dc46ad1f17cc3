name: word
