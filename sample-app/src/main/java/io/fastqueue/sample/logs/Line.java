package io.fastqueue.sample.logs;

/**
 * What goes through the queue. On disk and on Kafka the pipeline gets a copy, so a line names its upload by id.
 *
 * @param number its place in the file, from 1
 */
record Line(String upload, int number, String text) {

    private static final String MADE_UP = "made-up";

    static Line madeUp(String text) {
        return new Line(MADE_UP, 0, text);
    }

    boolean wasMadeUp() {
        return upload.equals(MADE_UP);
    }
}
