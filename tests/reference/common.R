# Shared by the scripts that make R's answers. Run them with `make reference`.

example <- function(name) {
  read.csv(file.path("src/rocwise/tables/data", paste0(name, ".csv")),
           na.strings = "", stringsAsFactors = TRUE)
}

# R's default tolerance leaves probit 6e-5 off, and its standard errors use the weights of the
# step before last, so converge tightly and refit from the solution.
tight_glm <- function(formula, data, link = "logit", ...) {
  arguments <- list(formula, family = binomial(link), data = data,
                    control = glm.control(epsilon = 1e-14, maxit = 200), ...)
  fit <- do.call(glm, arguments)
  for (pass in 1:3) fit <- do.call(glm, c(arguments, list(start = coef(fit))))
  fit
}

store <- function(answers, name) {
  answers$versions <- c(list(R = as.character(getRversion())),
                        lapply(sessionInfo()$otherPkgs, function(package) package$Version))
  jsonlite::write_json(answers, file.path("tests/reference", paste0(name, ".json")),
                       auto_unbox = TRUE, digits = I(17), na = "string", pretty = TRUE)
}
