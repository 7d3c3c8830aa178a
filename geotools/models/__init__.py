"""The model engine: latent Gaussian models fitted by the Laplace approximation."""
