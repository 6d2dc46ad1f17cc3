name: classes
