"""The program that fills a model cache. It runs on the user's image, with the libraries that Ray's images have."""
