# Thresholds, confusion intervals, calibration and net benefit.
source("tests/reference/common.R")
suppressPackageStartupMessages({ library(pROC); library(survey); library(splines) })

answers <- list()
z <- qnorm(0.975)

# ---- Best thresholds ----
best <- function(y, score, direction) {
  curve <- roc(y, score, levels = c(0, 1), direction = direction, quiet = TRUE)
  found <- function(...) I(sort(coords(curve, "best", ret = "threshold", ...)$threshold))
  list(youden = found(best.method = "youden"), closest = found(best.method = "closest.topleft"),
       cost = found(best.method = "youden", best.weights = c(5, 0.1)))
}
wisconsin <- example("wisconsin")
anes <- example("anes96")
answers$best <- list(
  wisconsin = list(texture = best(wisconsin$malignant, wisconsin$texture, "<"),
                   radius = best(wisconsin$malignant, wisconsin$radius, "<")),
  anes96 = list(selfLR = best(anes$vote, anes$selfLR, "<"),
                ClinLR = best(anes$vote, anes$ClinLR, ">")))

# ---- Intervals of a two-by-two table ----
wilson <- function(x, n, deviate) {
  if (abs(deviate) < 1e-9) return(x / n)
  level <- 2 * pnorm(abs(deviate)) - 1
  suppressWarnings(prop.test(x, n, conf.level = level, correct = FALSE))$conf.int[1 + (deviate > 0)]
}
both <- function(x, n) c(x / n, wilson(x, n, -z), wilson(x, n, z))

table_answers <- function(tp, fp, fn, tn) {
  p <- tp + fn; n <- fp + tn
  # Propagation of imprecision: the extremes over a sphere of Wilson's deviates.
  propagated <- function(f) {
    at <- function(angle, sign) {
      u <- sign * z * c(cos(angle[1]) * cos(angle[2]), sin(angle[1]) * cos(angle[2]), sin(angle[2]))
      f(wilson(tp, p, u[1]), wilson(tn, n, u[2]), wilson(p, p + n, u[3]))
    }
    limit <- function(sign) {
      loss <- function(angle) -sign * at(angle, sign)
      -sign * optim(c(0.7, 0.1), loss, control = list(reltol = 1e-15, maxit = 5000))$value
    }
    c(f(tp / p, tn / n, p / (p + n)), limit(-1), limit(1))
  }
  f_beta <- function(beta) function(se, sp, pr) {
    ppv <- se * pr / (se * pr + (1 - sp) * (1 - pr))
    (1 + beta^2) * ppv * se / (beta^2 * ppv + se)
  }
  called <- function(se, sp, pr) se * pr + (1 - sp) * (1 - pr)
  on_log <- function(value, variance) value * exp(c(0, -z, z) * sqrt(variance))
  se <- tp / p; sp <- tn / n
  plus <- (1 - se) / (se * p) + sp / ((1 - sp) * n)
  minus <- se / ((1 - se) * p) + (1 - sp) / (sp * n)
  rows <- data.frame(y = rep(c(1, 1, 0, 0), c(tp, fp, fn, tn)), x = rep(c(1, 0, 1, 0), c(tp, fp, fn, tn)))
  fit <- tight_glm(y ~ x, rows)
  probit <- tight_glm(y ~ x, rows, "probit")
  list(
    cells = c(tp, fp, fn, tn),
    metrics = list(
      sensitivity = both(tp, p), specificity = both(tn, n), ppv = both(tp, tp + fp),
      npv = both(tn, tn + fn), false_positive_rate = both(fp, n), false_negative_rate = both(fn, p),
      accuracy = both(tp + tn, p + n), prevalence = both(p, p + n),
      positive_likelihood_ratio = on_log(se / (1 - sp), plus),
      negative_likelihood_ratio = on_log((1 - se) / sp, minus),
      diagnostic_odds_ratio = on_log(exp(coef(fit)[[2]]), vcov(fit)[2, 2]),
      youden = propagated(function(se, sp, pr) se + sp - 1),
      balanced_accuracy = propagated(function(se, sp, pr) (se + sp) / 2),
      dprime = propagated(function(se, sp, pr) qnorm(se) + qnorm(sp)),
      f1 = propagated(f_beta(1)),
      mcc = propagated(function(se, sp, pr) {
        q <- called(se, sp, pr)
        (se * pr - pr * q) / sqrt(pr * (1 - pr) * q * (1 - q))
      }),
      kappa = propagated(function(se, sp, pr) {
        q <- called(se, sp, pr); chance <- pr * q + (1 - pr) * (1 - q)
        (se * pr + sp * (1 - pr) - chance) / (1 - chance)
      })),
    f2 = propagated(f_beta(2)),
    dprime_se = sqrt(vcov(probit)[2, 2]),
    # Mercaldo, Lau and Zhou (2007), at a prevalence of 0.03.
    ppv_at = plogis(log(se * 0.03 / ((1 - sp) * 0.97)) + c(0, -z, z) * sqrt(plus)),
    npv_at = plogis(log(sp * 0.97 / ((1 - se) * 0.03)) + c(0, -z, z) * sqrt(minus)))
}
answers$tables <- list(table_answers(11, 5, 6, 15), table_answers(393, 1562, 1693, 33709))

# ---- A risk model that is too confident, under four designs ----
d <- with(wisconsin, data.frame(
  y = malignant, eta = -19 + 0.37 * texture + 80 * smoothness + 20 * symmetry,
  w = 1 + (seq_along(malignant) %% 5) * 0.7 + malignant, id = floor(radius * 3)))
d <- transform(d, p = plogis(eta), one = 1)
d <- transform(d, called = p > 0.4, squared = (y - p)^2, surprise = -dbinom(y, 1, p, log = TRUE))
d <- transform(d, tp = y * called, fp = (1 - y) * called, fn = y * !called, tn = (1 - y) * !called)

pair <- function(estimate) c(coef(estimate)[[1]], SE(estimate)[[1]])
term <- function(fit, at) c(coef(fit)[[at]], sqrt(vcov(fit)[at, at]))
tight <- glm.control(epsilon = 1e-14, maxit = 200)
survey_glm <- function(formula, design) {
  fit <- svyglm(formula, design, family = quasibinomial(), control = tight)
  do.call(svyglm, list(formula, design, family = quasibinomial(), control = tight, start = coef(fit)))
}

under <- function(design, regress) {
  totals <- svytotal(~ tp + fp + fn + tn + squared, design)
  of <- function(expression) pair(svycontrast(totals, expression))
  line <- regress(y ~ eta)
  list(
    confusion = list(
      sensitivity = of(quote(tp / (tp + fn))), ppv = of(quote(tp / (tp + fp))),
      accuracy = of(quote((tp + tn) / (tp + fp + fn + tn))),
      youden = of(quote(tp / (tp + fn) - fp / (fp + tn))),
      diagnostic_odds_ratio = of(quote(tp * tn / (fp * fn))),
      mcc = of(quote((tp * tn - fp * fn) / sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))))),
    net_benefit = of(quote((tp - fp * 0.4 / 0.6) / (tp + fp + fn + tn))),
    net_benefit_at = of(quote(0.1 * tp / (tp + fn) - 0.9 * fp / (fp + tn) * 0.4 / 0.6)),
    calibration = list(
      intercept = term(regress(y ~ offset(eta)), 1), joint_intercept = term(line, 1),
      slope = term(line, 2), brier = pair(svymean(~squared, design)),
      log_loss = pair(svymean(~surprise, design)), observed_expected = pair(svyratio(~y, ~p, design)),
      scaled_brier = of(quote(1 - squared * (tp + fp + fn + tn) / ((tp + fn) * (fp + tn))))))
}
by_survey <- function(ids, weights) {
  design <- svydesign(ids, weights = weights, data = d)
  under(design, function(formula) survey_glm(formula, design))
}
answers$designs <- list(
  plain = under(svydesign(~1, weights = ~one, data = d), function(formula) tight_glm(formula, d)),
  weighted = by_survey(~1, ~w), clustered = by_survey(~id, ~one), both = by_survey(~id, ~w))

# Wilson's interval at Korn and Graubard's effective size (at most the cases), on Kish's
# count of clusters.
design_limits <- function(name, among) {
  rate <- answers$designs$both$confusion[[name]]
  held <- tapply(d$w * among, d$id, sum)
  size <- min(rate[1] * (1 - rate[1]) / rate[2]^2, sum(among)) *
    (qt(0.975, sum(among) - 1) / qt(0.975, sum(held)^2 / sum(held^2) - 1))^2
  both(rate[1] * size, size)
}
answers$design_limits <- list(sensitivity = design_limits("sensitivity", d$y),
                              ppv = design_limits("ppv", d$called))

# The smooth curve at the ends of its grid.
mixed <- with(d, eta[eta >= min(eta[y == 1]) & eta <= max(eta[y == 0])])
knots <- unname(quantile(mixed, c(0.05, 0.35, 0.65, 0.95), type = 1))
spline <- tight_glm(y ~ ns(eta, knots = knots[2:3], Boundary.knots = knots[c(1, 4)]), d)
ends <- quantile(d$eta, c(0.005, 0.995), type = 1)
at <- predict(spline, data.frame(eta = c(ends[1], mean(ends), ends[2])), se.fit = TRUE)
answers$smooth <- plogis(unname(cbind(c(ends[1], mean(ends), ends[2]), at$fit,
                                      at$fit - z * at$se.fit, at$fit + z * at$se.fit)))

store(answers, "decisions")
