name: contextual
