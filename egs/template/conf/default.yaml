# `sedkit new` adds the settings that it chooses from the data.
base: method.yaml
