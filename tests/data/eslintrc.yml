# SPDX-License-Identifier: GPL-2.0
# For the page's scripts, which are joined into one and share their top level.
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2019}
rules:
  eqeqeq: error
  no-eval: error
  no-implied-eval: error
  no-new-func: error
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double, {avoidEscape: true}]
  semi: error
  no-mixed-spaces-and-tabs: [error, smart-tabs]
  max-len: [error, {code: 100, tabWidth: 8}]
  # Names from the machine must stay text.
  no-restricted-properties:
    - error
    - {property: innerHTML}
    - {property: outerHTML}
    - {property: insertAdjacentHTML}
    - {object: document, property: write}
