#include "java/worker_jar.h"

asm(".pushsection .rodata\nforage_worker_jar:\n.incbin \"" FORAGE_WORKER_JAR
    "\"\n1:\n.balign 4\nforage_worker_jar_size:\n.int 1b - forage_worker_jar\n.popsection");
extern "C" const char forage_worker_jar[];
extern "C" const unsigned forage_worker_jar_size;

namespace forage::java {

std::string_view WorkerJar() { return {forage_worker_jar, forage_worker_jar_size}; }

}  // namespace forage::java
