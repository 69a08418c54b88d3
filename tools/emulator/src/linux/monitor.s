# The ROM of the emulated PC. It enters 64-bit mode, and then stops for the host at each system call
# or exception. Programs run in ring 0, where unmapped and read-only pages fault all the same.

.pushsection .rodata
.globl MONITOR_ROM
MONITOR_ROM:

# The offsets in the mailbox are those of `Mailbox`.
.set .Lmailbox, MONITOR_ROM - {rom} + {mailbox}

# The first stub is at offset 0, and each takes 8 bytes.
.set vector, 0
.rept 32
    push $vector
    .byte 0xe9                          # jmp, in its long form
    .long .Lexception - . - 4
    nop
    .set vector, vector + 1
.endr

.code16
.Lreset:
    cli
    movl $0x2003, {root}                # physical memory at 0, until the host unmaps it there
    movl $0x2003, {root} + 8 * 256      # and in the window
    movl $0x83, 0x2000                  # as one page of 1 GiB
    mov ${root}, %eax
    mov %eax, %cr3
    mov $0x40620, %eax                  # OSXSAVE, OSXMMEXCPT, OSFXSR, PAE
    mov %eax, %cr4
    mov $0xc0000080, %ecx
    mov $0x101, %eax                    # EFER: long mode, syscall
    xor %edx, %edx
    wrmsr
    lgdtl %cs:.Llow_segments - MONITOR_ROM
    mov $0x80010023, %eax               # PG, WP, NE, MP, PE
    mov %eax, %cr0
    ljmpl $8, ${rom} + .Llong_mode - MONITOR_ROM

.code64
.Llong_mode:
    movabs ${window} + {rom} + .Lin_window - MONITOR_ROM, %rax
    jmp *%rax
.Lin_window:
    lgdt .Lsegments(%rip)
    lidt .Lhandlers(%rip)
    mov $24, %eax
    ltr %ax
    fninit
    xor %ecx, %ecx
    mov $0xe7, %eax                     # XCR0: every register up to zmm31
    xsetbv
    mov $0xc0000081, %ecx
    xor %eax, %eax
    mov $8, %edx                        # STAR: the code segment
    wrmsr
    inc %ecx
    lea .Lsystem_call(%rip), %rax       # LSTAR
    mov %rax, %rdx
    shr $32, %rdx
    wrmsr
    xor %edx, %edx                      # a program takes this for a function to call at its exit

.Lsystem_call:
    movq $-1, .Lmailbox + 72(%rip)
.Lstop:
    lea .Lmailbox(%rip), %r11
    mov %rax, 0(%r11)
    mov %rdi, 8(%r11)
    mov %rsi, 16(%r11)
    mov %rdx, 24(%r11)
    mov %r10, 32(%r11)
    mov %r8, 40(%r11)
    mov %r9, 48(%r11)
    mov %rcx, 56(%r11)
    mov %rsp, 64(%r11)
    xchg %bx, %bx                       # the magic breakpoint of Bochs

    # The disk holds a batch of writes, which begins with its length in sectors.
    lea {staging} - {mailbox}(%r11), %rdi
    xor %r8d, %r8d
.Lsector:
    mov $0x1f2, %edx
    mov %r8, %rax
    shl $8, %rax
    movabs $0x20e000000001, %rcx        # ATA registers: one sector, its number, LBA, "read"
    or %rcx, %rax
.Lregister:
    out %al, %dx
    inc %edx
    shr $8, %rax
    jnz .Lregister
    dec %edx
.Lbusy:
    in %dx, %al
    test $0x80, %al
    jnz .Lbusy
    mov $0x1f0, %edx
    mov $128, %ecx
    rep insl
    inc %r8
    cmp {staging} - {mailbox}(%r11), %r8
    jb .Lsector

    # Each write is an address, a length and that many bytes. A length of 0 clears a page.
    lea {staging} - {mailbox} + 8(%r11), %rsi
.Lwrite:
    lodsq
    test %rax, %rax
    jz .Lresume
    lea -{mailbox}(%r11, %rax), %rdi
    lodsq
    test %rax, %rax
    jnz .Lcopy
    mov $512, %ecx
    rep stosq
    jmp .Lwrite
.Lcopy:
    mov %eax, %ecx
    shr $3, %ecx
    rep movsq
    mov %eax, %ecx
    and $7, %ecx
    rep movsb
    jmp .Lwrite

.Lresume:
    mov %cr3, %rax
    mov %rax, %cr3                      # forgets old translations
    mov $0xc0000100, %ecx
    mov 88(%r11), %eax
    mov 92(%r11), %edx
    wrmsr                               # the base of FS
    mov 0(%r11), %rax
    mov 8(%r11), %rdi
    mov 16(%r11), %rsi
    mov 24(%r11), %rdx
    mov 40(%r11), %r8
    mov 64(%r11), %rsp
    jmp *56(%r11)

# The stack is now in the mailbox. If the host resumes, the instruction runs again.
.Lexception:
    popq .Lmailbox + 72(%rip)
    or $8, %rsp                         # past the error code, if there is one
    push %r11
    push %rcx
    mov %cr2, %rcx
    mov %rcx, .Lmailbox + 80(%rip)
    lea .Lretry(%rip), %rcx
    jmp .Lstop
.Lretry:
    pop %rcx
    pop %r11
    iretq

.Ltask_state:
    .skip 36
    .quad {window} + {mailbox} + 256    # the stack for exceptions
    .skip 60
.Ltable:
    .quad 0, 0x00af9b000000ffff, 0x00cf93000000ffff
    .word 103, .Ltask_state - MONITOR_ROM
    .byte {rom} >> 16, 0x89, 0, 0
    .quad ({window} >> 32) & 0xffffffff
.Llow_segments:
    .word 15
    .long {rom} + .Ltable - MONITOR_ROM
.Lsegments:
    .word 39
    .quad {window} + {rom} + .Ltable - MONITOR_ROM
.Lhandlers:
    .word 32 * 16 - 1
    .quad {window} + {handlers}

.org MONITOR_ROM + 0xfff0
.code16
    ljmp ${rom} >> 4, $.Lreset - MONITOR_ROM
.org MONITOR_ROM + 0x10000
.code64
.popsection
