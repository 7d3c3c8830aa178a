# Fit mgcv's bam to counts in cells: Rscript spatial_peers.R K DATA.csv CELLS.csv OUT.csv
# Prints the seconds that the fit and every cell's mean and standard error took.
suppressMessages(library(mgcv))
words <- commandArgs(TRUE)
k <- as.integer(words[1])
data <- read.csv(words[2])
cells <- read.csv(words[3])

seconds <- system.time({
  fit <- bam(found ~ wet + value + forest + te(x, y, k = k), poisson, data, discrete = TRUE)
  predicted <- predict(fit, cells, se.fit = TRUE)
})
write.csv(data.frame(eta = predicted$fit), words[4])
cat(seconds[["elapsed"]])
