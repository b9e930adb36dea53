/* A bounded shared-memory queue of records from a forked worker to its parent. */
#pragma once

#include <stddef.h>

enum { SHM_QUEUE_MAX_RECORD_SIZE = 96 * 1024 };

struct shm_queue {
    char *blocks;
    size_t block_count;
    int sockets[2];
    size_t used_block_count; /* cumulative: the ring wraps at `block_count` */
    char *cursor;            /* the next record; the caller advances it by the record's size */
    char *block_end;
};

/* Call it before fork(). `size` is in bytes. Returns false and sets errno on failure. */
bool shm_queue_open(struct shm_queue *queue, size_t size);
/* After fork(), each process calls one of these two. */
void shm_queue_init_writer(struct shm_queue *queue);
void shm_queue_init_reader(struct shm_queue *queue);
void shm_queue_close(struct shm_queue *queue);

/* Blocks until a record of the maximum size fits at `cursor`. False if the reader has closed. */
bool shm_queue_reserve_record(struct shm_queue *queue);
/* Publishes the current block. Async-signal-safe. Returns false if the reader has closed. */
bool shm_queue_flush(struct shm_queue *queue);
/* Blocks until there is a record at `cursor`. Returns false at the end of the queue. */
bool shm_queue_wait_for_record(struct shm_queue *queue);
