# The observer model in lme4. Prints the seconds from the table in memory to the observers' effects.
suppressMessages({library(lme4); library(mgcv); library(splines); library(data.table)})
arguments <- commandArgs(trailingOnly = TRUE)

lists <- fread(arguments[1])
began <- proc.time()[["elapsed"]]
lists[, `:=`(hours = minutes / 60, day = yday(date),
             start = as.numeric(substr(start_time, 1, 2)) + as.numeric(substr(start_time, 4, 5)) / 60)]
setorder(lists, date, start)
lists[, number := seq_len(.N), by = observer]
season <- cSplineDes(lists$day, seq(0, 366, length.out = 21))[, -1]
shares <- grep("^lc_", names(lists), value = TRUE)[-1]
terms <- c("hours", "sqrt(hours)", shares, "gini_simpson", "season", "protocol", "distance_km",
           "party_size", "ns(start, 5)", "log(number)", "(1 + hours || observer)",
           sprintf("(1 | %s)", intersect(c("landscape", "district", "place"), names(lists))))
fit <- glmer(reformulate(terms, "species_count"), lists, poisson, nAGQ = 0)
effects <- ranef(fit, condVar = FALSE)$observer
seconds <- proc.time()[["elapsed"]] - began

cat(jsonlite::toJSON(list(seconds = seconds,
                          sd = with(as.data.frame(VarCorr(fit)), sdcor[startsWith(grp, "observer")]),
                          observer = rownames(effects), effect = rowSums(effects)),
                     auto_unbox = TRUE, digits = 8))
