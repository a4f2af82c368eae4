# R's answers for signal detection: rating fits, exact tests, forced choice and group tests.
source("tests/reference/common.R")
library(ordinal)

fit_ratings <- function(noise, signal, unequal) {
  cells <- data.frame(rating = rep(seq_along(noise), 2), old = rep(0:1, each = length(noise)),
                      n = c(noise, signal))
  cells <- cells[cells$n > 0, ]
  cells$rating <- ordered(cells$rating)
  tight <- clm.control(gradTol = 1e-9, relTol = 1e-9, maxIter = 1000)
  fit <- if (unequal) {
    clm(rating ~ old, scale = ~old, data = cells, weights = n, link = "probit", control = tight)
  } else {
    clm(rating ~ old, data = cells, weights = n, link = "probit", control = tight)
  }
  # The criteria, the mean and, with unequal variances, log sd.
  list(estimate = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), loglik = fit$logLik,
       covariance = if (unequal) unname(vcov(fit)[length(coef(fit)) - 1, length(coef(fit))]) else 0)
}

rating_tables <- list(
  hanley_mcneil = list(noise = c(33, 6, 6, 11, 2), signal = c(3, 2, 2, 11, 33)),
  narrow_signal = list(noise = c(30, 20, 15, 12, 13, 10), signal = c(1, 4, 14, 33, 36, 12)),
  below_chance = list(noise = c(5, 10, 20, 40), signal = c(35, 20, 12, 8)),
  unused_ratings = list(noise = c(0, 44, 29, 0, 8, 8, 0), signal = c(0, 5, 3, 0, 4, 81, 0)),
  empty_cells = list(noise = c(16, 51, 17, 8, 4, 0), signal = c(0, 9, 13, 12, 15, 45)),
  three_ratings = list(noise = c(89, 4, 3), signal = c(53, 4, 39)),
  one_interior_point = list(noise = c(6, 0, 3, 0), signal = c(0, 2, 0, 7)),
  large = list(noise = c(400000, 300000, 200000, 5), signal = c(12, 90000, 500000, 410000))
)
ratings <- lapply(rating_tables, function(table) {
  c(table, list(unequal = fit_ratings(table$noise, table$signal, TRUE),
                equal = fit_ratings(table$noise, table$signal, FALSE)))
})

# Hits, misses, false alarms, correct rejections.
exact <- lapply(list(c(40, 10, 20, 30), c(20, 0, 3, 27), c(2, 5, 61, 40)), function(counts) {
  sides <- c("two-sided" = "two.sided", greater = "greater", less = "less")
  c(list(counts = counts), lapply(sides, function(side) {
    fisher.test(matrix(counts, 2, byrow = TRUE), alternative = side)$p.value
  }))
})

correct <- function(dprime, m) {
  integrate(function(x) dnorm(x - dprime) * pnorm(x)^(m - 1), -15, 20, rel.tol = 1e-13)$value
}
choices <- expand.grid(dprime = c(-1, 0.5, 3), alternatives = c(3, 8, 1000))
choices$correct <- mapply(correct, choices$dprime, choices$alternatives)
choice_interval <- sapply(c(60 / 80, binom.test(60, 80)$conf.int), function(p) {
  uniroot(function(d) correct(d, 3) - p, c(-5, 5), tol = 1e-13)$root
})

# The bundled observers, with gaps so that the groups are unequal and two pairs are broken.
trials <- example("observers")
trials <- subset(trials, !(participant %in% c("p01", "p02", "p03")) &
                   !(participant == "p04" & condition == "deep") &
                   !(participant == "p20" & condition == "shallow"))
people <- do.call(rbind, lapply(
  split(trials, trials[c("condition", "participant")], drop = TRUE), function(own) {
    rate <- function(old) mean(own$said_old[own$old == old])
    rating <- ifelse(own$said_old == 1, 3 + own$confidence, 4 - own$confidence)
    fit <- fit_ratings(tabulate(rating[own$old == 0], 6), tabulate(rating[own$old == 1], 6), TRUE)
    last <- tail(fit$estimate, 2)
    data.frame(own[1, c("participant", "group", "condition")],
               dprime = qnorm(rate(1)) - qnorm(rate(0)), mean = last[1], sd = exp(last[2]))
  }))

test_row <- function(test) {
  list(low = test$conf.int[1], high = test$conf.int[2], se = test$stderr,
       statistic = unname(test$statistic), df = unname(test$parameter), pvalue = test$p.value)
}
effect_row <- function(effect, scale, df) {
  limit <- function(p) {
    t <- effect * scale
    suppressWarnings(uniroot(function(ncp) pt(t, df, ncp) - p, t + c(-8, 8), tol = 1e-13)$root)
  }
  list(effect = effect, effect_low = limit(0.975) / scale, effect_high = limit(0.025) / scale)
}
paired <- function(pairs) {
  pairs <- na.omit(pairs)
  gaps <- pairs$dprime.deep - pairs$dprime.shallow
  c(list(n_first = length(gaps), difference = mean(gaps)),
    test_row(t.test(pairs$dprime.deep, pairs$dprime.shallow, paired = TRUE)),
    effect_row(mean(gaps) / sd(gaps), sqrt(length(gaps)), length(gaps) - 1))
}
between <- function(values, group) {
  a <- na.omit(values[group == "older"])
  b <- na.omit(values[group == "younger"])
  scale <- 1 / sqrt(1 / length(a) + 1 / length(b))
  pooled <- t.test(a, b, var.equal = TRUE)
  c(list(n_first = length(a), n_second = length(b), difference = mean(a) - mean(b)),
    test_row(t.test(a, b)),
    effect_row(unname(pooled$statistic) / scale, scale, unname(pooled$parameter)))
}
wide <- reshape(people[c("participant", "group", "condition", "dprime")], direction = "wide",
                idvar = c("participant", "group"), timevar = "condition")
contrasts <- c(unname(lapply(split(wide, wide$group), paired)),
               lapply(list(wide$dprime.deep, wide$dprime.shallow,
                           wide$dprime.deep - wide$dprime.shallow), between, wide$group))
means <- lapply(split(people$dprime, people[c("condition", "group")]), function(values) {
  c(list(n = length(values), mean = mean(values), sd = sd(values)), test_row(t.test(values)))
})

store(list(ratings = ratings, exact = exact, choices = as.list(choices),
           choice_interval = choice_interval,
           people = as.list(people[c("participant", "condition", "dprime", "mean", "sd")]),
           means = unname(means), contrasts = contrasts,
           holm = p.adjust(sapply(contrasts, `[[`, "pvalue"), "holm")), "sdt")
