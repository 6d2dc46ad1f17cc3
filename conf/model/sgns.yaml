name: sgns
