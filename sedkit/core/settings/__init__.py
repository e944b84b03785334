"""Every setting, typed, with its default. `sedkit.io.config` reads them from YAML."""
