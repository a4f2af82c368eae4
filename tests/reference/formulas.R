# Term algebra, contrasts and bases from model.matrix, and smooths from mgcv.
source("tests/reference/common.R")
library(splines)
library(mgcv)

anes <- example("anes96")
penguins <- na.omit(example("penguins"))
wisconsin <- example("wisconsin")
tables <- list(anes96 = anes, penguins = penguins, wisconsin = wisconsin)

# A matrix is stored as its columns' sums, each row weighted by the sine of its number.
fingerprint <- function(x) I(as.vector(sin(seq_len(nrow(x))) %*% x))

matrix_of <- function(formula, table) {
  x <- suppressWarnings(model.matrix(as.formula(formula), tables[[table]]))
  list(formula = formula, table = table, sums = fingerprint(x))
}

on_penguins <- paste("year ~", c(
  "1", "mass", "species", ".", ". - mass - island", "(. - species - island)^2",
  "species * sex", "mass * species", "species:mass + mass", "species:mass", "mass:species + species",
  "sex:species + sex", "species/sex", "species/mass", "species/sex/mass", "(species + sex)/mass",
  "species + sex %in% species", "mass %in% (species + sex)", "0 + species", "species - 1",
  "-1 + mass + sex + species", "0 + species:sex", "0 + species * sex", "0 + mass:sex + species",
  "0 + mass:sex", "0 + mass + 1", "mass - 0", "(species + sex + mass)^2", "(species + sex + mass)^3",
  "species * sex * mass - species:sex:mass", "(mass + bill_depth):(sex + species)",
  "species:sex:mass + species:mass", "mass:bill_depth + sex:mass", "mass + mass + mass:mass",
  "poly(mass, 2) * species", "ns(mass, 2):sex", "poly(mass, 2):poly(bill_depth, 3)",
  "I(mass > 4000)", "0 + I(mass > 4000)", "(mass > 4000) * sex",
  'I(species == "Adelie")', "I(species != 'Gentoo' & !(mass < 3500) | bill_depth >= 20)",
  'I(island %in% c("Dream", "Biscoe"))', 'I(mass * (sex == "male"))',
  'relevel(species, ref = "Gentoo")', 'relevel(factor(island), "Dream") * mass',
  "relevel(species, ref = 2)", 'factor(species, levels = c("Gentoo", "Adelie", "Chinstrap"))',
  "C(species)", "log(mass) + log2(mass) + log10(mass) + log1p(mass) + log(mass, base = 3)",
  "sqrt(mass) + exp(bill_depth/10) + abs(bill_depth - 17)",
  "I(-bill_depth^2) + I(2^-bill_depth) + I(bill_depth^2^0.5) + I(mass/10/2 - 3 - 1) + I(mass**2)",
  "pmin(mass, 4000) + pmax(bill_depth, 17) + ifelse(mass > 4000, bill_depth, -1)",
  "as.numeric(mass > 4000) + I((mass > 4000) + TRUE)",
  "scale(mass) + I(scale(log(mass))^2)", "scale(mass, scale = FALSE) + scale(mass, center = F)",
  "scale(mass, 4000, 100)", "I((mass - mean(mass))/sd(mass)) + I(mass > median(mass))",
  "I(mass/max(mass) - min(bill_depth)) + I(mass > quantile(mass, 0.9))"
))
on_anes <- paste("vote ~", c(
  "factor(educ)", "as.factor(income)", 'relevel(factor(PID), ref = "3")', "I(educ %in% 3:5)",
  "cut(age, c(18, 40, 65, Inf))", "cut(age, c(65, -Inf, 40, 91), right = F, include.lowest = T)",
  "cut(age, seq(10, 100, by = 30))", "cut(age/100, seq(0.1, 1, 0.3))",
  "cut(age, 4) * income", "cut(age, quantile(age, 0:4/4), include.lowest = TRUE)",
  'relevel(cut(log(age), c(0, 3.5, 4, 5), c("young", "mid", "old")), ref = "mid")',
  'factor(educ > 4, labels = c("school", "college"))', "factor(age %% 3) + I(-age %% 2.5) + I(2 * age %% -7)",
  'factor(selfLR, 7:1, c("right", "right", "right", "centre", "left", "left", "left"))',
  "poly(age)", "poly(age, 3)", "poly(age, degree = 10)", "poly(popul, 5)", "poly(age, 3, raw = TRUE)",
  "poly(educ, 6)", "poly(scale(age), 2)",
  "ns(age)", "ns(age, 2)", "ns(age, 3)", "ns(age, df = 4)", "ns(age, 5)", "ns(age, 12)",
  "ns(log1p(popul), 3)", "ns(popul, 6)", "ns(TVnews, 4)", "ns(TVnews, 8)", "ns(educ, 5)",
  "ns(age, knots = c(60, 30, 45))", "ns(age, knots = 40, Boundary.knots = c(25, 70))",
  "ns(age, 4, Boundary.knots = c(25, 70))", "ns(age, knots = quantile(age, c(1/3, 2/3)))",
  "bs(age)", "bs(age, 6)", "bs(age, df = 5, degree = 2)", "bs(age, knots = c(40, 60), degree = 1)",
  "bs(popul, 9)", "bs(age, 7, degree = 5)", "bs(age, knots = 50, Boundary.knots = c(0, 100))"
))

# Random formulas over three factors and two numbers.
set.seed(1)
random_terms <- function(depth) {
  if (depth == 0) return(sample(c("species", "sex", "island", "mass", "bill_depth"), 1))
  operator <- sample(c("+", "*", ":", "/", "%in%"), 1, prob = c(4, 2, 2, 1, 1))
  text <- paste(random_terms(sample(depth, 1) - 1), operator, random_terms(depth - 1))
  if (runif(1) < 0.5) paste0("(", text, ")") else text
}
random <- replicate(40, paste("year ~", random_terms(3), "-", random_terms(0), sample(c("", "- 1"), 1)))
# rocwise refuses a lone g:h beside an intercept, whose columns add up to it.
is_accepted <- function(formula) {
  x <- model.matrix(as.formula(formula), penguins)
  !any(tapply(seq_len(ncol(x)), attr(x, "assign"), function(at) {
    length(at) > 1 && colnames(x)[1] == "(Intercept)" && all(rowSums(x[, at]) == 1)
  }))
}
random <- Filter(is_accepted, random)

# The order of text levels in a usual locale, whatever the locale of this run.
icuSetCollate(locale = "en_US")
collation <- sort(c("b", "B", "a", "A", "AA", "Aa", "aa", "a b", "a-b", "a_b", "a.b", "ab", "a1", "a10",
                    "a2", "10", "9", "<5", ">=65", "5-10", "(0,5]", "[5,9)", "+", "-", "Zoo", "z",
                    "\u00e9t\u00e9", "ete", "Ete", "f", "\u00d6l", "Ol", "\u00f8l", "p", "stra\u00dfe", "strata"))

new_ages <- data.frame(age = c(-5, 19, 33.5, 91, 140))
on_new_rows <- function(right) {
  fit <- lm(as.formula(paste("vote ~", right)), anes)
  terms <- delete.response(terms(fit))
  list(formula = paste("vote ~", right), rows = unname(model.matrix(terms, new_ages)))
}

# With mgcv's effective degrees of freedom, the same basis must give the same fit.
smooth_of <- function(formula, table) {
  fit <- gam(as.formula(formula), binomial, tables[[table]], method = "REML")
  rows <- seq(1, nrow(tables[[table]]), length.out = 40)
  list(formula = formula, table = table, edf = sum(fit$edf), rows = round(rows) - 1,
       probabilities = signif(unname(fitted(fit))[round(rows)], 6))
}

store(list(
  matrices = c(lapply(on_penguins, matrix_of, "penguins"), lapply(on_anes, matrix_of, "anes96")),
  random = lapply(random, matrix_of, "penguins"),
  collation = collation,
  new_ages = new_ages$age,
  new_rows = lapply(c("ns(age, 4)", "poly(age, 3)", "scale(age)"), on_new_rows),
  smooths = list(
    smooth_of("vote ~ s(income)", "anes96"), smooth_of("vote ~ s(popul)", "anes96"),
    smooth_of("vote ~ s(PID, k = 7)", "anes96"), smooth_of("malignant ~ s(texture)", "wisconsin"),
    smooth_of("malignant ~ s(fractal_dimension_se)", "wisconsin"),
    smooth_of('I(sex == "male") ~ s(mass)', "penguins"),
    smooth_of('I(sex == "male") ~ s(bill_length, k = 20)', "penguins")
  )
), "formulas")
