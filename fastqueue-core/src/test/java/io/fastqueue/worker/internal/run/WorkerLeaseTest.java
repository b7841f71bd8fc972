package io.fastqueue.worker.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class WorkerLeaseTest {

    private final WorkerLease earlier = newLease();
    private final WorkerLease lease = newLease();

    @Test
    void onlyAVacantLeaseIsLentAndOnlyToOneBorrower() {
        assertThat(lease.tryBorrow(earlier)).isFalse();
        lease.vacate();

        assertThat(lease.tryBorrow(earlier)).isTrue();

        assertThat(lease.isLent()).isTrue();
        assertThat(lease.tryBorrow(newLease())).isFalse();
    }

    @Test
    void anOwnerGetsBackALeaseThatWasGivenBack() {
        lease.vacate();
        assertThat(lease.tryBorrow(earlier)).isTrue();

        assertThat(lease.endLoan(earlier)).isTrue();

        assertThat(lease.isLent()).isFalse();
        assertThat(lease.reclaim()).isSameAs(lease);
        assertThat(lease.tryBorrow(earlier)).isFalse();
    }

    @Test
    void anOwnerThatFindsItsLeaseLentTradesLeasesAndNamesWithTheBorrower() throws Exception {
        FutureTask<WorkerLease> reclaim = new FutureTask<>(lease::reclaim);
        Thread owner = new Thread(reclaim, "later");
        Thread borrower = new Thread(() -> {}, "earlier");
        lease.owner = owner;
        earlier.owner = borrower;
        lease.vacate();
        assertThat(lease.tryBorrow(earlier)).isTrue();

        owner.start();

        assertThat(reclaim.get(30, TimeUnit.SECONDS)).isSameAs(earlier);
        assertThat(lease.endLoan(earlier)).isFalse();
        assertThat(lease.tryBorrow(earlier)).isFalse();
        assertThat(lease.owner).isSameAs(borrower);
        assertThat(earlier.owner).isSameAs(owner);
        assertThat(borrower.getName()).isEqualTo("later");
        assertThat(owner.getName()).isEqualTo("earlier");
    }

    @Test
    void aRecallLastsUntilTheOwnerNextLeaves() {
        lease.vacate();
        lease.recall();
        assertThat(lease.isRecalled()).isTrue();

        assertThat(lease.reclaim()).isSameAs(lease);
        lease.vacate();

        assertThat(lease.isRecalled()).isFalse();
    }

    /** A lease never touches its worker. */
    private static WorkerLease newLease() {
        return new WorkerLease(null, 0);
    }
}
