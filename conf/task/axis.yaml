name: axis
