# The bundled State of the Union addresses.
path: null
