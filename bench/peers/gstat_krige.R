# Usage: Rscript gstat_krige.R MODEL NEIGHBOURS
# Kriges the last column of s.csv at the rows of q.csv or, if there is no such file, at each sample
# left out. MODEL is a call of vgm; one without a sill is fitted. Writes the values and variances to
# peer.csv, and prints the processor seconds of the kriging alone.
suppressMessages(library(gstat))
arguments <- commandArgs(trailingOnly = TRUE)
samples <- read.csv("s.csv")
places <- reformulate(head(names(samples), -1))
model <- eval(parse(text = arguments[1]))
if (anyNA(model$psill)) model <- fit.variogram(variogram(value ~ 1, places, samples), model)
most <- as.numeric(arguments[2])
queries <- if (file.exists("q.csv")) read.csv("q.csv")
seconds <- system.time(found <- if (is.null(queries)) {
  krige.cv(value ~ 1, places, samples, model, nmax = most, verbose = FALSE)
} else {
  krige(value ~ 1, places, samples, queries, model, nmax = most, debug.level = 0)
})
write.csv(format(found[, c("var1.pred", "var1.var")], digits = 17), "peer.csv", row.names = FALSE,
          quote = FALSE)
cat(seconds[["user.self"]] + seconds[["sys.self"]])
