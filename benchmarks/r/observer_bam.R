# The distribution models in mgcv, on a given split. Skill is fitted here too, from the training
# part, unless the table has a sac_index. Prints each AUC, and the seconds of the species' models.
suppressMessages({library(mgcv); library(data.table)})
arguments <- commandArgs(trailingOnly = TRUE)
lists <- fread(arguments[1])
detections <- fread(arguments[2])
species <- arguments[-(1:2)]

lists[, `:=`(hours = minutes / 60, day = yday(date), protocol = factor(protocol),
             start = as.numeric(substr(start_time, 1, 2)) + as.numeric(substr(start_time, 4, 5)) / 60)]
shares <- grep("^lc_", names(lists), value = TRUE)
common <- c("hours", "protocol", "distance_km", "party_size", shares[-1], "s(start, k = 5)",
            "s(day, bs = 'cc', k = 20)")
year <- list(day = c(0, 366))

if (!"sac_index" %in% names(lists)) {
  setorder(lists, date, start, checklist)
  lists[, number := seq_len(.N), by = observer]
  training <- lists[held_out == FALSE][, observer := factor(observer)]
  terms <- c(common, "sqrt(hours)", "gini_simpson", "log(number)", "s(observer, bs = 're')",
             "s(observer, hours, bs = 're')")
  fit <- bam(reformulate(terms, "species_count"), poisson, training, knots = year, discrete = TRUE)
  own <- Filter(function(smooth) "observer" %in% smooth$term, fit$smooth)
  effects <- rowSums(sapply(own, function(smooth) coef(fit)[smooth$first.para:smooth$last.para]))
  effect <- effects[match(lists$observer, levels(training$observer))]
  # The index up to a factor, which a spline does not see.
  lists[, sac_index := exp(fifelse(is.na(effect), 0, effect))]
}

auc <- function(found, score) (mean(rank(score)[found]) - (sum(found) + 1) / 2) / sum(!found)
start <- proc.time()[["elapsed"]]
scores <- lapply(species, function(name) {
  lists[, found := checklist %in% detections[species == name, checklist]]
  test <- lists[held_out == TRUE]
  without <- c(common, "latitude", "longitude")
  with <- c(without, "s(sac_index, k = 10)")
  aucs <- sapply(list(without, with), function(terms) {
    fit <- bam(reformulate(terms, "found"), binomial, lists[held_out == FALSE], knots = year, discrete = TRUE)
    auc(test$found, predict(fit, test))
  })
  # The model that a map would be made from, as geotools also fits it.
  bam(reformulate(with, "found"), binomial, lists, knots = year, discrete = TRUE)
  list(species = name, auc_without = aucs[1], auc_with = aucs[2])
})
seconds <- proc.time()[["elapsed"]] - start
cat(jsonlite::toJSON(list(seconds = seconds, scores = scores), auto_unbox = TRUE, digits = 6))
