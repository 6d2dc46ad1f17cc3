name: project
