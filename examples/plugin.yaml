# outfall run examples/plugin.yaml --set source=./logs --set dest=./lake
name: measured-lines
plugins: [../build/examples/plugin.so]
spouts:
  logs: {type: files, url: "${source}"}
bolts:
  lengths: {type: measure, input: logs}
  lake:
    type: files
    input: lengths
    url: ${dest}
    format: {type: pairs, equals: ":"}
