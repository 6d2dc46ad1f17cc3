name: concepts
