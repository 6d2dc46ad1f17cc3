name: collocates
