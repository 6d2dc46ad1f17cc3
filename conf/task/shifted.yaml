name: shifted
