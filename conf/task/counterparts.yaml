name: counterparts
