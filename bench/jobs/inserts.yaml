name: inserts
state: ${state}
spouts:
  lines:
    type: files
    url: ${file}
    parse:
      type: delimited
      delimiter: "|"
      columns:
        [id, city, link, session, imsi, userno, imei, radio, apn, lac, ci, starttime, endtime, up, down, host]
bolts:
  table: {type: sql, input: lines, url: "${database}", table: calls}
