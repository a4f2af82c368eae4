# pROC's answers for ROC curves, and survey's for their design-based variances.
source("tests/reference/common.R")
suppressPackageStartupMessages({ library(pROC); library(survey); library(MASS) })
set.seed(1)
RESAMPLES <- 10000

wisconsin <- example("wisconsin")
anes <- example("anes96")
all_penguins <- example("penguins")
penguins <- na.omit(all_penguins)
is_malignant <- wisconsin$malignant %in% c(1, "yes")
is_dole <- anes$vote %in% c(1, "Dole")
rising <- function(y, score, ...) roc(y, score, levels = c(FALSE, TRUE), direction = "<", ...)
test_of <- function(test) list(statistic = unname(test$statistic), pvalue = test$p.value)
limits <- function(interval) as.numeric(interval)[c(1, 3)]

pairs <- list(
  wisconsin = list(rising(is_malignant, wisconsin$texture), rising(is_malignant, wisconsin$symmetry)),
  anes96 = list(rising(is_dole, anes$educ), rising(is_dole, anes$income)),
  penguins = list(rising(penguins$sex == "male", penguins$mass),
                  rising(penguins$sex == "male", penguins$bill_depth))
)

deterministic <- function(pair) {
  a <- pair[[1]]; b <- pair[[2]]
  partial <- function(range, focus, correct) as.numeric(
    auc(b, partial.auc = range, partial.auc.focus = focus, partial.auc.correct = correct))
  wanted <- c("tp", "fp", "sensitivity", "specificity", "ppv", "npv", "accuracy", "lr_pos", "lr_neg")
  paired <- roc.test(a, b, paired = TRUE)
  unpaired <- suppressWarnings(roc.test(a, b, paired = FALSE))
  shown <- unique(round(seq(1, length(a$thresholds), length.out = 25)))
  list(
    auc = as.numeric(a$auc), interval = limits(ci.auc(a)),
    interval_90 = limits(ci.auc(a, conf.level = 0.9)),
    covariance = c(var(a), cov(a, b), var(b)),
    n_points = length(a$thresholds), rows = shown - 1,
    points = as.list(coords(a, "all", ret = c("threshold", "tp", "fp"))[shown, ]),
    partial_fpr = c(partial(c(0.95, 0.7), "sp", FALSE), partial(c(0.95, 0.7), "sp", TRUE)),
    partial_tpr = c(partial(c(1, 0.8), "se", FALSE), partial(c(1, 0.8), "se", TRUE)),
    at_specificity = as.list(coords(a, c(0.3, 0.75, 0.9), "specificity", ret = wanted)),
    at_sensitivity = as.list(coords(a, c(0.3, 0.75, 0.9), "sensitivity", ret = wanted)),
    at_threshold = as.list(coords(a, a$thresholds[4], "threshold", ret = c("threshold", wanted))),
    paired = c(test_of(paired), list(interval = as.numeric(paired$conf.int))),
    paired_less = test_of(roc.test(a, b, paired = TRUE, alternative = "less")),
    unpaired = c(test_of(unpaired), list(df = unname(unpaired$parameter))),
    binormal = as.numeric(smooth(a)$auc),
    binormal_partial = as.numeric(auc(smooth(a), partial.auc = c(1, 0.8))),
    binormal_sensitivity = coords(smooth(a), 0.9, "specificity", ret = "sensitivity")[[1]],
    density = as.numeric(smooth(a, "density")$auc),
    density_wide = as.numeric(smooth(a, "density", bw = sd(a$predictor))$auc)
  )
}

lower <- roc(is_dole, anes$ClinLR, levels = c(FALSE, TRUE), direction = ">")

# Small enough for intervals and p-values to differ visibly between methods.
few <- seq(1, 569, by = 5); other <- seq(3, 569, by = 5)
small <- function(column, rows = few) rising(is_malignant[rows], wisconsin[[column]][rows])
a <- small("texture"); b <- small("smoothness"); apart <- small("symmetry", other)
resampled <- function(...) test_of(roc.test(..., boot.n = RESAMPLES))
partial <- function(curve) rising(curve$response, curve$predictor, partial.auc = c(1, 0.7))
at_threshold <- ci.thresholds(a, thresholds = 19, boot.n = RESAMPLES)
monte_carlo <- list(
  auc = limits(ci.auc(a, method = "bootstrap", boot.n = RESAMPLES)),
  unstratified = limits(ci.auc(a, method = "bootstrap", boot.n = RESAMPLES, boot.stratified = FALSE)),
  partial = limits(ci.auc(partial(a), boot.n = RESAMPLES)),
  smoothed = limits(ci.auc(smooth(a), boot.n = 3000)),
  sensitivity = unname(ci.se(a, specificities = c(0.5, 0.8), boot.n = RESAMPLES)[, c(1, 3)]),
  specificity = limits(ci.sp(a, sensitivities = 0.8, boot.n = RESAMPLES)),
  sensitivity_at_19 = limits(at_threshold$sensitivity),
  paired = resampled(a, b, method = "bootstrap"),
  unpaired = resampled(a, apart, method = "bootstrap", paired = FALSE),
  paired_partial = resampled(partial(a), partial(b)),
  paired_smoothed = test_of(roc.test(smooth(a), smooth(b), boot.n = 3000)),
  at_specificity = resampled(a, b, method = "specificity", specificity = 0.8),
  partial_covariance = cov(partial(a), partial(b), boot.n = RESAMPLES),
  venkatraman = resampled(a, b, method = "venkatraman"),
  venkatraman_unpaired = resampled(a, apart, method = "venkatraman", paired = FALSE)
)

# pROC cuts fitted densities off at the extreme scores, so the whole area is integrated here.
fitted <- function(family, density, cdf) {
  fit <- function(x) as.list(suppressWarnings(
    if (family %in% c("normal", "lognormal", "exponential")) fitdistr(x, family)
    else fitdistr(x, family, control = list(reltol = 1e-15, ndeps = c(1e-6, 1e-6))))$estimate)
  cases <- fit(a$cases); controls <- fit(a$controls)
  area <- integrate(function(t) do.call(density, c(list(t), cases)) * do.call(cdf, c(list(t), controls)),
                    -Inf, Inf, rel.tol = 1e-10)$value
  list(positive = cases, negative = controls, auc = area)
}

# The AUC's linearisation from all pairs, with its variance from survey.
rows <- 1:200
design_data <- data.frame(y = is_dole[rows], weight = 1 + anes$TVnews[rows], cluster = anes$age[rows] %/% 2)
linearised <- function(score, weight) {
  y <- design_data$y
  wins <- outer(score[y], score[!y], ">") + outer(score[y], score[!y], "==") / 2
  p <- weight[y] / sum(weight[y]); n <- weight[!y] / sum(weight[!y])
  area <- c(p %*% wins %*% n)
  value <- numeric(length(y))
  value[y] <- (wins %*% n - area) / sum(weight[y])
  value[!y] <- (c(p %*% wins) - area) / sum(weight[!y])
  list(auc = area, value = value)
}
designed <- function(weighted, clustered) {
  data <- transform(design_data, weight = if (weighted) weight else 1)
  first <- linearised(anes$educ[rows], data$weight); second <- linearised(anes$income[rows], data$weight)
  data$a <- first$value; data$b <- second$value
  design <- if (clustered) svydesign(~cluster, weights = ~weight, data = data)
            else svydesign(~1, strata = ~y, weights = ~weight, data = data)
  list(auc = c(first$auc, second$auc), covariance = unname(vcov(svytotal(~ a + b, design))))
}

scores <- with(penguins, cbind(Adelie = -bill_length, Chinstrap = bill_depth, Gentoo = mass))
planned <- function(...) with(power.roc.test(...), list(n_positive = ncases, power = power))
binormal_pair <- function(...) {
  a <- qnorm(c(0.8, 0.88)) * sqrt(1 + 0.7^2)
  list(A1 = a[1], B1 = 0.7, A2 = a[2], B2 = 0.7, rn = 0.6, ra = 0.6, ...)
}
binormal_area <- function(a) integrate(function(f) pnorm(a + 0.7 * qnorm(f)), 0.05, 0.3, rel.tol = 1e-12)$value
partial_gap <- with(binormal_pair(), binormal_area(A2) - binormal_area(A1))

store(list(
  deterministic = lapply(pairs, deterministic),
  lower = c(list(auc = as.numeric(lower$auc)), as.list(coords(lower, "all", ret = c("threshold", "tp", "fp")))),
  monte_carlo = monte_carlo,
  fitted = list(normal = fitted("normal", dnorm, pnorm), lognormal = fitted("lognormal", dlnorm, plnorm),
                logistic = fitted("logistic", dlogis, plogis), exponential = fitted("exponential", dexp, pexp),
                gamma = fitted("gamma", dgamma, pgamma), weibull = fitted("weibull", dweibull, pweibull)),
  designs = list(weights = designed(TRUE, FALSE), clusters = designed(FALSE, TRUE), both = designed(TRUE, TRUE)),
  hand_till = as.numeric(multiclass.roc(penguins$species, scores)$auc),
  ordered_classes = as.numeric(multiclass.roc(anes$PID, anes$selfLR, direction = "<", quiet = TRUE)$auc),
  power = list(
    one_power = power.roc.test(auc = 0.73, ncases = 41, ncontrols = 72)$power,
    one_sided = power.roc.test(auc = 0.73, ncases = 20, ncontrols = 30, alternative = "one.sided")$power,
    one_size = power.roc.test(auc = 0.73, power = 0.95, kappa = 1.7)$ncases,
    one_auc = power.roc.test(ncases = 41, ncontrols = 72, power = 0.95)$auc,
    one_alpha = power.roc.test(auc = 0.73, ncases = 41, ncontrols = 72, power = 0.95, sig.level = NULL)$sig.level,
    one_pilot = power.roc.test(b)$power,
    variances = c(var(a), var(b)),
    pilot_power = planned(b, a), pilot_size = planned(b, a, power = 0.9),
    binormal = planned(binormal_pair(delta = 0.08), power = 0.8, kappa = 2),
    binormal_partial = planned(binormal_pair(delta = partial_gap, FPR11 = 0.05, FPR12 = 0.3, FPR21 = 0.05, FPR22 = 0.3),
                               power = 0.8, kappa = 2)
  )
), "curves")
