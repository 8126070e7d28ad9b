# For .gitlab-ci.yml. The findings appear in the merge request's test report.
# Docker's default profile allows no sandbox, so only tools that are marked read-only are called.
mcpvouch:
  image: node:24
  variables:
    MCPVOUCH_VERSION: "0.1.0"
  before_script:
    - release=https://github.com/OWNER/mcpvouch/releases/download/v$MCPVOUCH_VERSION
    - name=mcpvouch-$MCPVOUCH_VERSION-$(uname -m)-unknown-linux-musl
    - curl --fail --silent --show-error --location --remote-name-all "$release/$name.tar.gz" "$release/SHA256SUMS"
    - sha256sum --check --ignore-missing SHA256SUMS
    - tar -xzf "$name.tar.gz" -C /usr/local/bin --strip-components 1 "$name/mcpvouch"
  script:
    - npm ci
    - npm run build --if-present
    - mcpvouch check --junit mcpvouch.xml --junit-locations -- node dist/index.js
  artifacts:
    when: always
    reports:
      junit: mcpvouch.xml
