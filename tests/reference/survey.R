# A simulated survey of the size and kind that the main job is modelled on: a rare outcome, sex and
# eleven yes/no predictors, so that thousands of people share each fitted value.
source("tests/reference/common.R")
suppressMessages(library(pROC))

set.seed(20)
n <- 37357
yes_no <- function(is_yes) factor(ifelse(is_yes, "Yes", "No"))
liability <- rnorm(n)
sex <- factor(sample(c("Male", "Female"), n, replace = TRUE), levels = c("Male", "Female"))
exposed <- sapply(seq(-3.2, -5.5, length.out = 11), function(base) runif(n) < plogis(base + 1.3 * liability))
risk <- plogis(-3.15 + 0.3 * (sex == "Female") + exposed %*% seq(0.9, 0.2, length.out = 11))
survey <- data.frame(outcome = yes_no(runif(n) < risk), sex = sex)
for (k in 1:11) survey[[paste0("dependence.", k)]] <- yes_no(exposed[, k])
save(survey, file = "tests/reference/survey.RData", compress = "xz")

describe <- function(formula) {
  fit <- tight_glm(formula, survey)
  curve <- roc(survey$outcome, fitted(fit), levels = c("No", "Yes"), direction = "<")
  dprime <- qnorm(curve$sensitivities) - qnorm(1 - curve$specificities)
  best <- coords(curve, "best", best.method = "youden", ret = c("threshold", "tp", "fp", "fn", "tn"))
  list(fit = fit, curve = curve, answers = list(
    estimate = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), aic = AIC(fit),
    n_thresholds = length(curve$thresholds), interval = as.numeric(ci.auc(curve, method = "delong")),
    mean_dprime = mean(dprime[is.finite(dprime)]), youden = as.list(best)
  ))
}
full <- describe(outcome ~ .)
reduced <- describe(outcome ~ sex + dependence.1 + dependence.2)
paired <- roc.test(full$curve, reduced$curve, method = "delong", paired = TRUE)
ratio <- anova(reduced$fit, full$fit, test = "LRT")
store(list(
  full = full$answers, reduced = reduced$answers,
  paired = list(z = unname(paired$statistic), pvalue = paired$p.value, interval = as.numeric(paired$conf.int)),
  likelihood_ratio = list(statistic = ratio$Deviance[2], pvalue = ratio$`Pr(>Chi)`[2])
), "survey")
