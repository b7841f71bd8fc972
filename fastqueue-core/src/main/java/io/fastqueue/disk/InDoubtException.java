package io.fastqueue.disk;

/**
 * The error of a dead letter that was pushed in a transaction of unknown outcome: the commit failed, or the process died
 * during it. Find out whether the transaction took effect, and then replay or discard the dead letter. After a crash, the
 * queue may also have delivered the element.
 */
public final class InDoubtException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Creates the exception. It has no stack trace.
     *
     * @param why what has hidden the outcome, as a sentence without its full stop
     */
    public InDoubtException(String why) {
        super(why + ", so the push is in doubt. Replay it if its transaction has committed.", null, false, false);
    }
}
