/** Makes the values of a topic. Its constructor takes a seed. */
interface Generator {
  /** Appends one line of that time, with no line break. */
  void append(StringBuilder to, long epochMillis);

  /** Where a job that filters and partitions should land the last line; null for nowhere. */
  default String directory() {
    return null;
  }
}
