name: laws
