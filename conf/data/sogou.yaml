# Sogou's news files (SogouCA, SogouCS), dated by their URLs. Takes data.path.
format: sogou
language: zh
