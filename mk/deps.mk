# SPDX-License-Identifier: MIT
# Debian packages.

APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive \
	apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 -o Dpkg::Use-Pty=0

# Installs the packages of a list file.
define install_packages
	$(APT) update
	$(APT) install --yes --no-install-recommends $$(sed 's/#.*//' $(1))
endef

.PHONY: deps
deps: ## Install the Debian packages that building and testing need
	$(call install_packages,mk/packages.txt)
	@# Not in the list, since some builds of Node.js provide npm and conflict with its package.
	$(APT) satisfy --yes --no-install-recommends npm
