# The default system, from clip tags alone. docs/settings.md lists every setting.
base: ../../dcase2018/conf/default.yaml
