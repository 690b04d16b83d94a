# Counts the lines of a day's FTP drops by subscriber. Start it on as many machines as you like:
#
#   outfall run subscribers.yaml --set city=oslo --set date=20260301 \
#       --set state=hdfs://namenode/outfall/oslo-20260301 --set database=postgresql://db/calls
name: subscribers-${city}-${date}
state: ${state}
spouts:
  reader:
    type: files
    url: ${env:FTP_URL}/${city}/${date}
    claims: ${env:REDIS_URL}
    parallelism: 3
    parse:
      type: delimited
      delimiter: "|"
      columns: {imsi: 4, userno: 5, lac: 9, ci: 10, starttime: 11}
bolts:
  counter:
    type: count
    input: {from: reader, grouping: fields, fields: [imsi]}
    by: [imsi]
    parallelism: 300
  writer:
    type: sql
    input: counter
    url: ${database}          # mysql://, postgresql:// or sqlite:///path
    table: imsi_counts
    key: [imsi]
    add: [count]
    parallelism: 50
