name: themes
