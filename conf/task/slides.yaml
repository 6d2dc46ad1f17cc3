name: slides
