# Fit maxnet to each species of a table, write its predictions, and print the CPU seconds.
# Arguments: a table of sites (covariates, then a 0/1 column for each species), a table of plots
# (the covariates), and the file to write.
files <- commandArgs(trailingOnly = TRUE)
sites <- read.csv(files[1], stringsAsFactors = TRUE)
plots <- read.csv(files[2])
for (name in names(plots)) {
  if (is.factor(sites[[name]])) plots[[name]] <- factor(plots[[name]], levels(sites[[name]]))
}
species <- setdiff(names(sites), names(plots))
seconds <- system.time(
  predicted <- sapply(species, function(name) {
    fit <- maxnet::maxnet(sites[[name]], sites[names(plots)])
    predict(fit, plots, type = "link")
  })
)
write.csv(predicted, files[3], row.names = FALSE)
cat(seconds[["user.self"]] + seconds[["sys.self"]])
